"""OmniParser's weights, on tiny models of the same form. Most of this needs the `omniparser` extra."""

import asyncio
import hashlib
import importlib
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest

from omniparserserver.omniparser.captioner import Captioner, load_florence
from omniparserserver.omniparser.detector import IconDetector
from omnitool.errors import InputError
from omnitool.parser_client import HttpParser
from omnitool.screen import Box

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
DOWNLOAD = "python -m omniparserserver.omniparser download"
CROPS = [np.full((20 + 9 * n, 64 - 7 * n, 3), colour, np.uint8) for n, colour in enumerate((RED, GREEN, BLUE, 255, 0))]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def tiny(torch):
    pytest.importorskip("transformers")
    return importlib.import_module("tests.support.omniparser_models")


@pytest.fixture(scope="module")
def detector_file(tiny, tmp_path_factory):
    return tiny.save_traced(tiny.ColourDetector(), tmp_path_factory.mktemp("detector") / "model.pt")


@pytest.fixture(scope="module")
def twin(tiny):
    return tiny.florence(tied=False)


@pytest.fixture
def old(tiny, twin, tmp_path):
    return tiny.save_old(twin, tmp_path / "old")


def painted(width, height, patches):
    pixels = np.zeros((height, width, 3), np.uint8)
    for box, colour in patches.items():
        box.crop(pixels)[:] = colour
    return pixels


def test_importing_leaves_torch_alone():
    modules = ", ".join(f"omniparserserver.omniparser.{name}" for name in ("captioner", "detector", "__main__"))
    check = f"import sys, {modules}; assert not {{'torch', 'transformers', 'huggingface_hub'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("size", "patches"),
    [
        # Halved, under a margin of 140.
        ((1280, 720), {Box(160, 40, 176, 56): RED, Box(640, 296, 672, 328): GREEN, Box(1024, 488, 1088, 552): BLUE}),
        # Doubled, beside a margin of 120.
        ((200, 320), {Box(20, 300, 24, 304): RED, Box(100, 8, 108, 16): GREEN, Box(164, 160, 180, 176): BLUE}),
    ],
)
def test_boxes_come_back_through_the_letterbox_at_every_stride(detector_file, size, patches):
    assert sorted(IconDetector(detector_file, "cpu", 0.5).detect(painted(*size, patches))) == sorted(patches)


def test_distances_are_left_top_right_bottom_and_stop_at_the_edge(tiny, tmp_path):
    detector = IconDetector(tiny.save_traced(tiny.ColourDetector((1.0, 2.0, 3.0, 4.0)), tmp_path / "a.pt"), "cpu", 0.5)
    pixels = painted(640, 320, {Box(96, 96, 104, 104): RED, Box(632, 0, 640, 8): RED})
    assert sorted(detector.detect(pixels)) == [Box(92, 84, 124, 132), Box(628, 0, 640, 36)]


def test_the_surer_of_two_overlapping_boxes_stays(tiny, tmp_path):
    detector = IconDetector(tiny.save_traced(tiny.ColourDetector((2.0,) * 4), tmp_path / "a.pt"), "cpu", 0.5)
    pixels = painted(640, 640, {Box(96, 96, 104, 104): (220, 0, 0), Box(104, 96, 112, 104): RED})
    assert detector.detect(pixels) == [Box(92, 84, 124, 116)]


def test_the_threshold_is_a_probability(detector_file):
    sure, unsure = Box(80, 80, 88, 88), Box(8, 8, 16, 16)
    pixels = painted(640, 640, {sure: RED, unsure: (180, 0, 0)})  # a score of 0.29
    assert IconDetector(detector_file, "cpu", 0.25).detect(pixels) == [sure, unsure]
    assert IconDetector(detector_file, "cpu", 0.35).detect(pixels) == [sure]


@pytest.mark.parametrize("size", [(1, 1), (5000, 2), (1366, 768)])
def test_boxes_are_few_and_on_the_screen_at_any_size(detector_file, size):
    boxes = IconDetector(detector_file, "cpu", 0).detect(painted(*size, {}))
    assert 0 < len(boxes) <= 300
    assert all(box.area and Box(0, 0, *size).covers(box) for box in boxes)


class Tripwire:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("zipped", [True, False])
def test_the_older_detector_is_refused_without_unpickling(zipped):
    path = Path("model.pt")
    if zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("best/data.pkl", pickle.dumps(Tripwire()))
    else:
        path.write_bytes(pickle.dumps(Tripwire()))
    with pytest.raises(InputError, match=rf"AGPL.*icon_detect_v3/model\.pt.*{DOWNLOAD}"):
        IconDetector(path, "cpu", 0.05)
    assert not Path("unpickled").exists()


def test_unusable_detector_files(torch, tiny, detector_file):
    Path("cut.pt").write_bytes(detector_file.read_bytes()[:500])
    tiny.save_traced(torch.nn.Conv2d(3, 1, 1), "other.pt")
    for name, cause in {"absent.pt": "no file", "cut.pt": "Cannot use", "other.pt": "not that of icon_detect"}.items():
        with pytest.raises(InputError, match=f"{cause}.*{DOWNLOAD}"):
            IconDetector(Path(name), "cpu", 0.05)


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_an_unavailable_device(detector_file, old, device):
    with pytest.raises(InputError, match=f"{device}.*--device cpu"):
        IconDetector(detector_file, device, 0.05)
    with pytest.raises(InputError, match=f"{device}.*--device cpu"):
        Captioner("florence2", old, device)


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        Path(name).touch()
    with pytest.raises(InputError, match=r"need torch.*\[omniparser\]"):
        Captioner("florence2", Path(), "cpu")


def test_other_caption_models_are_refused():
    with pytest.raises(InputError, match=r"blip2.*florence2"):
        Captioner("blip2", Path(), "cpu")


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("layout", ["save_old", "save_native"])
def test_either_layout_gives_the_logits_of_the_model_that_was_saved(torch, tiny, tmp_path, layout, tied):
    model = tiny.florence(tied)
    loaded = load_florence(getattr(tiny, layout)(model, tmp_path / "saved"), "cpu")
    loaded.config.image_token_id = 3
    inputs = {
        "input_ids": torch.tensor([[3] * 5 + [0, 4, 5, 2]]),
        "pixel_values": torch.randn(1, 3, 64, 64),
        "decoder_input_ids": torch.tensor([[2, 0, 20, 30]]),
    }
    torch.testing.assert_close(loaded(**inputs).logits, model(**inputs).logits)


def test_captions_are_those_of_transformers_own_path(torch, tiny, twin, old, tmp_path):
    expected = []
    for crop in CROPS:
        colour = torch.tensor(crop[0, 0]) / 255
        colour = (colour - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
        ids = twin.generate(
            input_ids=torch.tensor([[3] * 5 + [0, 4, 5, 6, 7, 8, 9, 2]]),  # five image tokens, then the prompt
            pixel_values=colour.view(1, 3, 1, 1).expand(1, 3, 64, 64),
            max_new_tokens=20,
            no_repeat_ngram_size=3,
            forced_bos_token_id=0,
            forced_eos_token_id=2,
        )
        expected.append(" ".join(tiny.WORDS[index] for index in ids[0] if index > 3))
    assert len(set(expected)) > 2, "the tiny model must look at the picture"
    assert Captioner("florence2", old, "cpu").caption(CROPS) == expected
    assert Captioner("florence2", tiny.save_native(twin, tmp_path / "native"), "cpu").caption(CROPS) == expected


def test_a_caption_does_not_depend_on_its_company(old):
    captioner = Captioner("florence2", old, "cpu")
    first, second = captioner.caption(CROPS[:2])
    assert captioner.caption([CROPS[1], CROPS[0][:0], CROPS[0], CROPS[1]]) == [second, "", first, second]
    assert captioner.caption([]) == []


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("image_proj_norm.bias", None, r"missing: 1, such as .*image_proj_norm\.bias"),
        ("vision_tower.stray", (1,), r"left over: 1, such as .*stray"),
        ("language_model.final_logits_bias", (1, 64), r"left over: 1, such as .*final_logits_bias"),
        ("image_proj_norm.bias", (3,), r"size mismatch for .*image_proj_norm\.bias"),
    ],
)
def test_a_checkpoint_must_fit_exactly(torch, old, name, shape, message):
    from safetensors.torch import load, save_file

    tensors = load((old / "model.safetensors").read_bytes())
    if shape:
        tensors[name] = torch.ones(shape)
    else:
        del tensors[name]
    save_file(tensors, old / "model.safetensors")
    with pytest.raises(InputError, match=message):
        Captioner("florence2", old, "cpu")


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer.json"])
def test_damaged_and_missing_caption_files(old, name):
    (old / name).write_bytes((old / name).read_bytes()[:200])
    with pytest.raises(InputError, match=f"Cannot use .*{name}.*{DOWNLOAD}"):
        Captioner("florence2", old, "cpu")
    (old / name).unlink()
    with pytest.raises(InputError, match=f"no file .*{name}.*{DOWNLOAD}"):
        Captioner("florence2", old, "cpu")


REPOSITORY = "/microsoft/OmniParser-v2.0/resolve"
ON_MAIN = f"{REPOSITORY}/main/icon_detect_v3/model.pt"
IN_PULL_REQUEST = f"{REPOSITORY}/refs/pr/37/icon_detect_v3/model.pt"
CAPTION_FILES = {
    "config.json": f"{REPOSITORY}/main/icon_caption/config.json",
    "model.safetensors": f"{REPOSITORY}/main/icon_caption/model.safetensors",
    "tokenizer.json": "/microsoft/Florence-2-base/resolve/main/tokenizer.json",
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        path = unquote(self.path)
        self.server.seen.append((self.command, path, self.headers["User-Agent"]))
        body = self.server.files.get(path, b"")
        self.send_response(200 if body else 404)
        if not body:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    pytest.importorskip("huggingface_hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.seen, server.files = [], {path: name.encode() for name, path in CAPTION_FILES.items()}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def download(hub, *arguments):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "hf", "no_proxy": "127.0.0.1"}
    command = [sys.executable, *DOWNLOAD.split()[1:], *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def printed_flags(result):
    assert result.returncode == 0, result.stderr
    words = shlex.split(result.stdout.splitlines()[-1])
    assert words[:3] == ["python", "-m", "omniparserserver"]
    return dict(zip(words[3::2], words[4::2], strict=True))


@pytest.mark.parametrize("published", [[ON_MAIN, IN_PULL_REQUEST], [IN_PULL_REQUEST]])
def test_download_takes_four_files_and_prefers_main(hub, tmp_path, published):
    hub.files |= {path: path.encode() for path in published}
    detector = Path(printed_flags(download(hub))["--som_model_path"])
    assert detector == tmp_path / "data/omnitool/omniparser/icon_detect_v3/model.pt"
    assert detector.read_text() == published[0]
    assert {path for _, path, _ in hub.seen} == {ON_MAIN, published[0], *CAPTION_FILES.values()}
    assert not any("torch" in agent or "agent/" in agent for *_, agent in hub.seen), "telemetry is on"

    hub.seen.clear()
    printed_flags(download(hub))
    assert {method for method, *_ in hub.seen} == {"HEAD"}


def test_the_printed_flags_load_what_was_downloaded(hub, detector_file, old):
    hub.files = {path: (old / name).read_bytes() for name, path in CAPTION_FILES.items()}
    hub.files[ON_MAIN] = detector_file.read_bytes()
    shutil.rmtree(old)
    flags = printed_flags(download(hub, "my weights"))
    box = Box(80, 80, 88, 88)
    flags |= {"--BOX_TRESHOLD": "0.5", "--device": "cpu", "--port": "0"}
    command = [sys.executable, "-m", "omniparserserver", *(word for pair in flags.items() for word in pair)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            parser = HttpParser(server.stdout.readline().split()[-1])
            (element,) = asyncio.run(parser.parse(pixels := painted(640, 640, {box: RED}))).elements
        finally:
            server.terminate()
    captioner = Captioner(flags["--caption_model_name"], Path(flags["--caption_model_path"]), "cpu")
    assert (element.box, element.name) == (box, captioner.caption([box.grown(2).crop(pixels)])[0])


def test_a_failed_download_is_one_line(hub):
    absent = download(hub)
    hub.files[ON_MAIN] = b"weights"
    Path("taken").touch()
    for result, cause in ((absent, "at main or refs/pr/37"), (download(hub, "taken"), "Cannot download")):
        assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1), result.stderr
        assert cause in result.stderr
