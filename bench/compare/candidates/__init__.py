"""Problems, each with a right candidate and some wrong ones.

They are model-written and model-labelled, with no sight of tensorcheck.
"""
