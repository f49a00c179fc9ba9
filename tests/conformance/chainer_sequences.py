"""Chainer's recurrent networks, and its losses of sequences."""

import chainer.functions as F
import numpy as np
from chainer_passes import NONE_OR_MEAN, REDUCE, check, check_alike, check_each, int32


class Packing:
    """Chainer takes a list of steps, each of the sequences that reach it.

    Those are sorted, longest first.
    """

    def __init__(self, steps, lengths):
        self.order = np.argsort(-lengths, kind="stable")
        self.steps = steps
        longest = lengths.max() if len(lengths) else steps
        self.counts = [np.sum(lengths > step) for step in range(longest)]

    def pack(self, x):
        return [x[step][self.order[:count]] for step, count in enumerate(self.counts)]

    def unsort(self, x, axis=0):
        return x[(slice(None),) * axis + (np.argsort(self.order),)]

    def unpack(self, ys):
        """Returns [steps, batch, ...], with zeros past each sequence's end."""

        def filled(y, extent):
            zeros = np.zeros((extent - len(y), *y.shape[1:]), y.dtype)
            return F.concat([y, zeros], 0)

        steps = F.stack([filled(y, len(self.order)) for y in ys])
        return self.unsort(filled(steps, self.steps), 1)


def stack(f, x, lengths, states, weights, **options):
    packing = Packing(len(x), lengths)
    cells, _, units = states[0].shape

    def by_gate(of_x, of_h):
        """Chainer's gates are in our order, but each has its own array."""
        return [
            w[start : start + units]
            for w in (of_x, of_h)
            for start in range(0, len(w), units)
        ]

    w_x, w_h, b_x, b_h = (weights[i * cells : (i + 1) * cells] for i in range(4))
    *last, ys = f(
        cells // 2 if "bi" in f.__name__ else cells,
        0.0,
        *(state[:, packing.order] for state in states),
        list(map(by_gate, w_x, w_h)),
        list(map(by_gate, b_x, b_h)),
        packing.pack(x),
        **options,
    )
    return packing.unpack(ys), *(packing.unsort(state, 1) for state in last)


# `ragged` only says how the lengths are drawn.
def rnn(f, x, lengths, h, *weights, ragged, activation):
    return stack(f, x, lengths, [h], weights, activation=activation)


def gru(f, x, lengths, h, *weights, ragged):
    return stack(f, x, lengths, [h], weights)


def lstm(f, x, lengths, h, c, *weights, ragged):
    return stack(f, x, lengths, [h, c], weights)


check_alike("n_step_rnn n_step_birnn", rnn, grad=2)
check_alike("n_step_gru n_step_bigru", gru, grad=2)
check_alike("n_step_lstm n_step_bilstm", lstm, grad=3)
check_each("lstm slstm", grad=2)


def ctc(logits, labels, input_lengths, label_lengths, blank_last, reduction):
    return F.connectionist_temporal_classification(
        F.separate(logits),
        int32(labels),
        logits.shape[2] - 1 if blank_last else 0,
        int32(input_lengths),
        int32(label_lengths),
        REDUCE[reduction],
    )


def crf(x, transitions, labels, lengths, reduction):
    packing = Packing(len(x), lengths)
    xs, ys = packing.pack(x), packing.pack(labels)
    loss = F.crf1d(transitions, xs, ys, REDUCE[reduction])
    return packing.unsort(loss) if reduction == "none" else loss


def viterbi(x, transitions, lengths):
    packing = Packing(len(x), lengths)
    score, path = F.argmax_crf1d(transitions, packing.pack(x))
    return packing.unsort(score), packing.unpack(path).array.astype(np.int64)


check("connectionist_temporal_classification", ctc, attrs=NONE_OR_MEAN)
check("crf1d", crf, attrs=NONE_OR_MEAN)
check("argmax_crf1d", viterbi, grad=0)
