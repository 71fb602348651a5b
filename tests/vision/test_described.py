import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from tests.support.sound import loudness_model
from zwitscher.errors import ZwitscherError
from zwitscher.models.description import read_description, read_picture_description
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_vision.described import DescribedClassifier

RED, GREEN, BLUE = (0, 0, 255), (0, 255, 0), (255, 0, 0)
BY_COLOUR = ["Erithacus rubecula", "greenfinch", "Parus caeruleus (Blue Tit)"]
UNSCALED = "mean = 0\ndeviation = 1\n"


def describe(folder, labels, text="", *, shape=(1, 3, 8, 8), kind=TensorProto.FLOAT, bias=None):
    """A model whose scores are the means of red, green and blue, or else just `bias`."""
    last = shape[-1] == 3 or "nhwc" in text
    nodes = [
        helper.make_node("Cast", ["picture"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["means"], axes=[2, 1 if last else 3]),
        helper.make_node("Flatten", ["means"], ["row"]),
        helper.make_node("Gemm", ["row", "weights", "bias"], ["scores"]),
    ]
    weights = np.eye(3) if bias is None else np.zeros((3, len(bias)))
    constants = [
        numpy_helper.from_array(np.array(value, "f4"), name)
        for name, value in {"weights": weights, "bias": [0] * 3 if bias is None else bias}.items()
    ]
    takes = helper.make_tensor_value_info("picture", kind, shape)
    gives = helper.make_tensor_value_info("scores", TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "colours", [takes], [gives], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, folder / "own.onnx")
    (folder / "own.txt").write_text("\n".join(labels))
    (folder / "own.toml").write_text(f'name = "Own"\nfile = "own.onnx"\nlabels = "own.txt"\n{text}')
    return folder / "own.toml"


def load(*arguments, **options):
    return DescribedClassifier(read_picture_description(describe(*arguments, **options)))


def plain(colour, height=20, width=30):
    return np.full((height, width, 3), colour, np.uint8)


def softmax(logits):
    weights = np.exp(np.array(logits, float) - np.max(logits))
    return weights / weights.sum()


def opinion_of(folder, chances):
    return load(folder, chances, bias=np.log(list(chances.values()))).opinion(plain(RED))


@pytest.mark.parametrize(
    ("text", "shape", "kind"),
    [
        ("", (1, 3, 8, 8), TensorProto.FLOAT),
        ("", ("N", 8, 12, 3), TensorProto.FLOAT),
        ("", (1, 3, 8, 8), TensorProto.FLOAT16),
        ("", (1, 8, 8, 3), TensorProto.UINT8),
        ("size = [12, 8]", (1, 3, 8, 12), TensorProto.FLOAT),
        ("size = 8", ("N", 3, "H", "W"), TensorProto.FLOAT),
        ('size = 8\nlayout = "nhwc"', ("N", "H", "W", "C"), TensorProto.FLOAT),
    ],
)
def test_layout_size_and_type_come_from_the_model(tmp_path, text, shape, kind):
    own = load(tmp_path, BY_COLOUR, text, shape=shape, kind=kind)
    best = [own.species[own.opinion(plain(each)).logits.argmax()] for each in (RED, GREEN, BLUE)]
    assert [species.common_name for species in best] == [
        "European Robin",
        "European Greenfinch",
        "Eurasian Blue Tit",
    ]
    assert own.labels == BY_COLOUR


def test_mean_deviation_and_temperature(tmp_path):
    own = load(tmp_path, BY_COLOUR, "mean = [0.1, 0.2, 0.3]\ndeviation = 0.5\ntemperature = 2")
    opinion = own.opinion(plain((51, 102, 255)))
    assert softmax(opinion.logits) == pytest.approx(softmax([0.9, 0.2, -0.1]), abs=1e-5)
    assert (opinion.bird, opinion.person, opinion.instead) == (pytest.approx(1), None, None)


@pytest.mark.parametrize(("fit", "seen"), [("stretch", 0), ("crop", 2)])
def test_a_centre_crop_leaves_out_the_sides(tmp_path, fit, seen):
    picture = plain(RED, 30, 120)
    picture[:, 45:75] = BLUE
    own = load(tmp_path, BY_COLOUR, f'{UNSCALED}fit = "{fit}"')
    assert own.opinion(picture).logits.argmax() == seen


@pytest.mark.parametrize("fit", ["stretch", "crop"])
def test_a_crop_of_any_size(tmp_path, fit):
    own = load(tmp_path, BY_COLOUR, f'fit = "{fit}"', shape=(1, 3, 8, 12))

    @given(st.integers(1, 300), st.integers(1, 300))
    def check(height, width):
        assert own.opinion(plain(GREEN, height, width + 2)[:, 1:-1]).logits.argmax() == 1

    check()


def test_fine_stripes_are_averaged_and_not_sampled(tmp_path):
    picture = plain(GREEN, 128, 128)
    picture[:, 7::16] = picture[:, 8::16] = RED
    assert load(tmp_path, BY_COLOUR, UNSCALED).opinion(picture).logits.argmax() == 1


def test_subspecies_are_summed_into_their_species(tmp_path):
    chances = {
        "Junco hyemalis oreganus (Oregon Junco)": 0.3,
        "Parus major (Great Tit)": 0.4,
        "Junco hyemalis (Dark-eyed Junco)": 0.3,
    }
    assert softmax(opinion_of(tmp_path, chances).logits) == pytest.approx([0.6, 0.4])
    assert load(tmp_path, chances).labels == [*chances][:0:-1]


def test_what_is_no_bird(tmp_path):
    opinion = opinion_of(tmp_path, {"Great Tit": 0.1, "background": 0.2, "squirrel": 0.7})
    assert (opinion.bird, opinion.instead, opinion.person) == (pytest.approx(0.1), "squirrel", None)


@pytest.mark.parametrize("label", ["person", "2 Human", "Homo_sapiens"])
@pytest.mark.parametrize(("chance", "person"), [(0.2, True), (0.01, False)])
def test_a_person_need_not_be_the_best_guess(tmp_path, label, chance, person):
    assert opinion_of(tmp_path, {"Great Tit": 1 - chance, label: chance}).person is person


def test_a_bird_of_no_one_species_makes_no_other_look_certain(tmp_path):
    opinion = opinion_of(tmp_path, {"Robin": 0.9, "Great Tit": 0.099, "Blue Tit": 0.001})
    assert opinion.bird == pytest.approx(1)
    assert softmax(opinion.logits).max() < 0.6


@pytest.mark.parametrize(
    ("text", "scores", "bird", "first"),
    [
        ("", [0.6, 0.2, 0.2], 0.8, 0.75),
        ('activation = "none"', [60, 20, 20], 0.8, 0.75),
        ('activation = "sigmoid"', [0, -np.log(9), 5], 0.6, 5 / 6),
        ("", [2000, -2000, 0], 1, 1),
    ],
)
def test_activations(tmp_path, text, scores, bird, first):
    own = load(tmp_path, ["Great Tit", "Blue Tit", "leaf"], text, bias=scores)
    opinion = own.opinion(plain(RED))
    assert (opinion.bird, softmax(opinion.logits)[0]) == pytest.approx((bird, first))
    assert np.isfinite(opinion.logits).all()


@pytest.mark.parametrize(
    ("labels", "text", "options", "cause"),
    [
        (BY_COLOUR[:2], "", {}, "gives 3 scores, but .* has 2 labels"),
        (["0", "1", "2"], "", {}, "No line of .* names a bird species"),
        ([], "", {}, "has 0 labels"),
        (BY_COLOUR, "", {"shape": (1, 3, "H", "W")}, "any size, so the description must give one"),
        (BY_COLOUR, "", {"kind": TensorProto.INT64}, "neither floats nor unsigned bytes"),
        (BY_COLOUR, "size = 9", {}, "Cannot run .* as described"),
        (BY_COLOUR, 'output = "logits"', {}, "Cannot run .* as described"),
        (BY_COLOUR, 'activation = "none"', {"bias": [-1, 0, 1]}, "negative scores"),
        (BY_COLOUR, "", {"bias": [np.nan] * 3}, "not numbers"),
        (BY_COLOUR, "deviation = 0", {}, "deviation: .*greater than 0"),
        (BY_COLOUR, "std = 1", {}, "std: there is no such name"),
    ],
)
def test_a_description_that_does_not_fit_is_named(tmp_path, labels, text, options, cause):
    with pytest.raises(ZwitscherError, match=cause):
        load(tmp_path, labels, text, **options)


def test_a_sound_model_is_refused_for_pictures(tmp_path):
    description = loudness_model(tmp_path)
    with pytest.raises(ZwitscherError, match="a model for sound, not for pictures"):
        read_picture_description(description)
    description.write_text('name = "Own"\nfile = "loudness.onnx"\nlabels = "labels.txt"')
    with pytest.raises(ZwitscherError, match="Is it a sound model"):
        DescribedClassifier(read_picture_description(description))


def test_a_picture_model_is_refused_for_sound(tmp_path):
    with pytest.raises(ZwitscherError, match="a model for pictures, not for sound"):
        read_description(describe(tmp_path, BY_COLOUR, UNSCALED))
    with pytest.raises(ZwitscherError, match="takes pictures"):
        Classifier(read_description(describe(tmp_path, BY_COLOUR)))
