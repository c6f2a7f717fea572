import json
from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from forestep import Step, UsageError
from forestep.core.graph import Call, Graph
from forestep.eot.config import EncoderConfig
from forestep.eot.graph_view import GraphForm, GraphView, NodeDetails
from forestep.eot.network import Encoder
from forestep.models.fingerprint import BaseModelIdentity

WIDTH = 24
SHAPES = [{}, {"architecture": "gcn"}, {"projector": False}, {"architecture": "none"}]


def encoder(**shape):
    torch.manual_seed(0)
    return Encoder(
        EncoderConfig(base_model=BaseModelIdentity(name="m", width=WIDTH, fingerprint=[1]), **shape)
    ).requires_grad_(False)


def tree(*parents):
    return GraphView(tuple(map(str, range(len(parents) + 1))), (None, *parents))


trees = st.lists(st.integers(0, 99), max_size=7).map(
    lambda picks: tree(*(pick % (place + 1) for place, pick in enumerate(picks)))
)


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=15)
@given(view=trees, data=st.data())
def test_relabelling_nodes_only_permutes_the_tokens(shape, view, data):
    order = data.draw(st.permutations(range(len(view.texts))))
    network = encoder(**shape)
    features = torch.randn(len(order), WIDTH)
    tokens = network(features, view)
    assert tokens.shape == features.shape
    assert torch.allclose(network(features[order], view.reordered(order)), tokens[order], atol=1e-5)


@pytest.mark.parametrize("shape", SHAPES)
def test_messages_reach_a_node_from_its_parent_and_its_child(shape):
    network = encoder(**shape)
    features = torch.randn(3, WIDTH)
    chain = tree(0, 1)
    passes_messages = shape.get("architecture") != "none"
    for neighbour in (0, 2):
        changed = features.index_fill(0, torch.tensor(neighbour), 1.0)
        token_changed = not torch.equal(network(changed, chain)[1], network(features, chain)[1])
        assert token_changed == passes_messages


def test_default_shape_is_the_paper_s():
    network = encoder()
    assert [(layer.heads, layer.heads * layer.out_channels) for layer in network.layers] == [(8, 512)] * 2
    assert network.projector.bias.shape == (WIDTH,)


def test_shuffling_keeps_the_texts_and_the_shape_but_not_the_edges():
    view = tree(0, 0, 1, 1, 2, 5)
    shuffled = view.shuffled()
    assert shuffled.texts == view.texts
    assert shuffled.edges != view.edges
    assert sorted(len(shuffled.path(node)) for node in range(7)) == sorted(len(view.path(node)) for node in range(7))


@pytest.mark.parametrize(("cap", "shown"), [(9, "abcde"), (5, "acde"), (4, "ace"), (3, "ce")])
def test_cap_keeps_the_newest_nodes_that_fit_with_their_ancestors(cap, shown):
    graph = Graph()
    steps = {"": graph.add(Step("task", text=""), None)}
    for name, parent in zip("abcde", ["", "", "a", "a", "c"], strict=True):
        steps[name] = graph.add(Step("step", calls=[Call.of_command(name)]), steps[parent])
    view = GraphView.of(graph, graph[0], list(graph)[1:], cap)
    assert "".join(view.texts) == shown
    assert all(view.path(node)[0] == 0 for node in range(len(view.texts)))


def test_saved_encoder_loads_as_it_was(tmp_path):
    network = encoder(architecture="gcn")
    features = torch.randn(2, WIDTH)
    network.save(tmp_path)
    assert torch.equal(Encoder.load(tmp_path)(features, tree(0)), network(features, tree(0)))
    assert sorted(file.name for file in tmp_path.iterdir()) == ["encoder.json", "encoder.safetensors"]


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("encoder.safetensors", lambda data: data[:-9], "checksum"),
        ("encoder.json", lambda data: data[:-9], "damaged"),
        ("encoder.json", lambda data: json.dumps(json.loads(data) | {"format": 9}).encode(), "format 9"),
        ("encoder.json", lambda data: json.dumps(json.loads(data) | {"hidden": 8}).encode(), "do not fit"),
    ],
)
def test_damaged_encoder_is_refused_with_its_cause(tmp_path, file, damage, cause):
    encoder().save(tmp_path)
    (tmp_path / file).write_bytes(damage((tmp_path / file).read_bytes()))
    with pytest.raises(UsageError, match=cause):
        Encoder.load(tmp_path)


RICH = GraphForm(observations=True, values=True, path=True, siblings=True)


def detailed(view):
    return replace(view, details=tuple(NodeDetails(text, reward=1.0) for text in view.texts))


@pytest.mark.parametrize("shape", [*SHAPES, {"is_evaluator": True}, {"shuffled_edges": True}])
@settings(max_examples=10)
@given(views=st.lists(trees, min_size=1, max_size=4))
def test_a_batch_of_graphs_gives_what_each_gives_alone(shape, views):
    network = encoder(form=RICH, hidden=16, **shape)
    views = list(map(detailed, views))
    features = [torch.randn(2 * len(view.texts), WIDTH) for view in views]
    for together, rows, view in zip(network.encode_all(features, views), features, views, strict=True):
        assert torch.allclose(together, network(rows, view), atol=1e-4)


@pytest.mark.parametrize("siblings", [False, True])
def test_a_sibling_s_observation_arrives_in_one_layer_only_by_a_sibling_edge(siblings):
    network = encoder(form=GraphForm(observations=True, siblings=siblings), layers=1)
    view = detailed(tree(0, 0))
    features = torch.randn(6, WIDTH)
    changed = features.index_fill(0, torch.tensor(5), 1.0)
    assert torch.equal(network(changed, view)[1], network(features, view)[1]) != siblings


def test_graphs_that_differ_only_in_their_observations_are_shuffled_differently():
    view = tree(0, 0, 1, 1, 2, 5)
    shuffles = {replace(view, details=(NodeDetails(text),) * 7).shuffled().parents for text in "abc"}
    assert len(shuffles) == 3


def test_a_view_holds_only_what_its_form_asks_for():
    graph = Graph()
    root = graph.add(Step("task", text="Go."), None)
    left = graph.add(Step("step", calls=[Call("go", {}, observation="A  wall.")], reward=0.5, value=2.0), root)
    right = graph.add(Step("step", calls=[Call("go", {}, observation="Real.")], reward=1.0, imagined="Guess."), root)
    assert GraphView.of(graph, root, [left, right], 9).details == ()
    assert GraphView.of(graph, root, [left, right], 9, RICH, here=left).details == (
        NodeDetails(on_path=True),
        NodeDetails("A wall.", reward=0.5, value=2.0, on_path=True, is_here=True),
        NodeDetails("Guess."),
    )
    assert GraphView.of(graph, root, [left, right], 2, RICH, here=left).details[-1].is_here
