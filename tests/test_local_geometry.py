"""The local desktop's arithmetic, for layouts that only Windows and macOS have."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from omnitool.desktop.local.corner import CornerWatch
from omnitool.desktop.local.geometry import Layout
from omnitool.screen import Box

LEFT_OF_MAIN = Layout((Box(-1920, -200, 0, 880), Box(0, 0, 2560, 1440)))


def test_a_monitor_left_of_and_above_the_main_one_has_negative_coordinates():
    assert LEFT_OF_MAIN.to_system((0, 0)) == (-1920, -200)
    assert LEFT_OF_MAIN.to_system((2900, 300)) == (980, 100)
    assert LEFT_OF_MAIN.to_system((2900, 100)) is None  # above the main monitor


@given(st.lists(st.builds(Box.sized, *[st.integers(-40, 40)] * 2, *[st.integers(1, 30)] * 2), min_size=1, max_size=3))
def test_a_pixel_maps_to_the_point_that_it_shows(monitors):
    layout = Layout(tuple(monitors))
    shots = []
    for monitor in monitors:  # each pixel holds its own coordinates
        y, x = np.mgrid[monitor.top : monitor.bottom, monitor.left : monitor.right] + 50
        shots.append(np.dstack([np.ones_like(x), y, x, x]).astype(np.uint8))
    picture = layout.compose(shots).astype(int)
    for y in range(0, len(picture), 5):
        for x in range(0, picture.shape[1], 3):
            red, green, blue = picture[y, x]
            assert layout.to_system((x, y)) == ((red - 50, green - 50) if blue else None)


def test_a_retina_monitor_beside_a_plain_one_is_pictured_in_points():
    layout = Layout((Box(-400, 0, 0, 300), Box(0, 0, 300, 200)))
    retina = np.zeros((400, 600, 4), np.uint8)
    retina[100:132, 200:232] = 255
    picture = layout.compose([np.zeros((300, 400, 4), np.uint8), retina])
    lit = np.argwhere(picture[..., 0])[:, ::-1]
    assert [layout.to_system(tuple(pixel)) for pixel in lit[[0, -1]]] == [(100, 50), (115, 65)]


def test_only_corners_that_catch_the_pointer_count():
    assert all(map(LEFT_OF_MAIN.in_corner, [(-1920, -200), (-1, -200), (-1919, 878), (0, 1439), (2559, 0)]))
    assert not any(map(LEFT_OF_MAIN.in_corner, [(0, 0), (-1, 879), (-1920, 300), (2550, 5)]))


def test_our_own_moves_are_known_even_when_reported_late():
    watch, corner, middle = CornerWatch(), (2559, 0), (500, 500)
    assert not watch.thrown(middle, LEFT_OF_MAIN)
    watch.expect(corner)
    watch.expect((9, 9))
    path = [middle, corner, corner, (9, 9), corner]
    assert [watch.thrown(point, LEFT_OF_MAIN) for point in path] == [False, False, False, False, True]
