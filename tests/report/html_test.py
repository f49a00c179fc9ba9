"""The page, as Chromium has it once it is loaded."""

import shutil
import subprocess
import unittest
from html.parser import HTMLParser

from harness import PLUGIN, CommandTest

RUN = ("run", "--backend", PLUGIN, "--seed", "1", "--cases", "200")
HOSTILE = "<script>document.title='x'</script>"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements = []
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, name):
        return [attrs[name] for _, attrs in self.elements if name in attrs]

    def paths(self, style):
        return [a["d"] for _, a in self.elements if "d" in a and a["class"] == style]


@unittest.skipUnless(shutil.which("chromium"), "there is no chromium")
class HtmlTest(CommandTest):
    def load(self, status, *arguments):
        self.call(status, *arguments, "--html", "page.html")
        browser = subprocess.run(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-background-networking",
                f"--user-data-dir={self.directory}/profile",
                "--dump-dom",
                (self.directory / "page.html").as_uri(),
            ],
            capture_output=True,
            text=True,
            check=True,
        )
        return Page(browser.stdout)

    def test_it_stands_alone_and_users_text_stays_text(self):
        page = self.load(1, *RUN, "--corpus", "<b>it's")
        tags = {tag for tag, _ in page.elements}
        self.assertFalse(tags & {"script", "img", "link", "b"})
        self.assertEqual(page.values("src"), [])
        self.assertLessEqual(
            {*page.values("href")}, {f"#{name}" for name in page.values("id")}
        )
        self.assertIn(HOSTILE, page.texts)
        text = "".join(page.texts)
        self.assertIn('</pre><img src=x onerror=alert(1)> "&amp;', text)
        self.assertIn("'<b>it'\\''s/tail/", text)
        self.assertIn("passes at n = 1024 but not 1025", text)
        cells = page.values("class")
        self.assertGreaterEqual(cells.count("failed"), 7)
        self.assertGreaterEqual(cells.count("passed"), 5)

    def test_the_pictures_show_the_fault(self):
        page = self.load(1, *RUN, "--kernel", "tail")
        self.assertEqual([path.count("M") for path in page.paths("wrong")], [1])
        self.assertRegex("".join(page.texts), r"1 of [\d,]+ elements are wrong")
        self.assertTrue(page.paths("dots wrong"))

    def test_a_right_kernel_lies_under_its_bound(self):
        page = self.load(0, *RUN, "--kernel", "root")
        self.assertEqual(page.paths("dots wrong"), [])

        def heights(style):
            steps = page.paths(style)[0].replace("h0", "").replace("L", "M")
            return [int(step.split()[1]) for step in steps.split("M")[1:]]

        self.assertGreater(min(heights("dots right")), max(heights("bound")))
        # The contract's range rules NaN out.
        self.assertEqual(page.texts[page.texts.index("NaN") + 1], "0")
        self.assertEqual(page.texts[page.texts.index("plain") + 1], "200")


if __name__ == "__main__":
    unittest.main()
