"""Our PNG writer, against Pillow's reader."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from omnitool.images import decode_image, encode_png


@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40), st.just(3))))
def test_any_picture_or_view_of_one_comes_back_the_same(pixels):
    for view in (pixels, pixels[::2, ::-1], np.asfortranarray(pixels)):
        Image.open(io.BytesIO(encode_png(view))).verify()
        assert np.array_equal(decode_image(encode_png(view)), view)
