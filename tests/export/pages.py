"""Reads a PDF as a person's viewer would."""

import numpy as np
import pypdfium2


def only_page(pdf):
    document = pypdfium2.PdfDocument(pdf)
    assert len(document) == 1
    return document[0]


def page_text(pdf):
    return " ".join(only_page(pdf).get_textpage().get_text_range().split())


def page_pixels(pdf):
    return np.asarray(only_page(pdf).render(1).to_pil().convert("L"), dtype=float)
