"""Scores text by how near it is in meaning to each denied topic."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..detectors import Match
from ..text import normalise
from .local import Passage
from .spans import Span, sentences

if TYPE_CHECKING:
    from .network import Network

_WINDOW = 96
#: Alone, a shorter sentence ("Thanks.", "1.") says too little to have a topic.
_SHORTEST_SENTENCE = 8


class Examples(NamedTuple):
    code: str
    denied: Sequence[str]
    safe: Sequence[str]


def _pieces(network: "Network", text: str) -> list[Span]:
    """The text in windows, and each sentence alone, so that its neighbours cannot drown it."""
    size = network.window(_WINDOW)
    spans = network.cut(text, size)
    if len(parts := sentences(text)) > 1:
        long_enough = [part for part in parts if part[1] - part[0] >= _SHORTEST_SENTENCE]
        spans += [span for part in long_enough for span in network.cut(text, size, part)]
    return list(dict.fromkeys(spans))


class Topics:
    def __init__(self, topics: Sequence[Examples]) -> None:
        self._topics = topics
        self._embedded: tuple[Network, list[tuple[Any, Any]]] | None = None

    def _anchors(self, network: "Network") -> list[tuple[Any, Any]]:
        """Each topic's denied and safe vectors, worked out at the first text that is not in the cache."""

        def embed(examples: Sequence[str], *, by_sentence: bool) -> Any:
            pieces = [
                text[start:end]
                for text in (normalise(example).value for example in examples)
                for start, end in (
                    _pieces(network, text) if by_sentence else network.cut(text, network.window(_WINDOW))
                )
            ]
            return network.embed(pieces) if pieces else None

        if not self._embedded or self._embedded[0] is not network:
            # A safe example is cut as a sample is, so that it cannot fire through one of its own sentences.
            anchors = [
                (embed(topic.denied, by_sentence=False), embed(topic.safe, by_sentence=True))
                for topic in self._topics
            ]
            self._embedded = network, anchors
        return self._embedded[1]

    def __call__(self, network: "Network", passages: list[Passage]) -> list[list[Match]]:
        plans = [_pieces(network, passage.text) for passage in passages]
        pieces = [
            one.text[start:end] for one, plan in zip(passages, plans, strict=True) for start, end in plan
        ]
        if not pieces:
            return [[] for _passage in passages]
        vectors = network.embed(pieces)
        columns = []
        for denied, safe in self._anchors(network):
            near = (vectors @ denied.T).amax(1).clamp(0, 1)
            if safe is not None:
                near = near * (near > (vectors @ safe.T).amax(1))
            columns.append(near.tolist())
        rows = zip(*columns, strict=True)
        return [
            [
                Match(*span, score=round(score, 4), code=topic.code)
                for span in plan
                for topic, score in zip(self._topics, next(rows), strict=True)
            ]
            for plan in plans
        ]
