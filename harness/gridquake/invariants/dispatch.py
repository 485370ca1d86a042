"""Hands each event to those that have subscribed to it. Most of the cost of judging is in these calls."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from typing import Any, Literal, get_args

from gridquake.history.events import Event, Witnessed

Handler = Callable[[Any], None]
# Most of what witnesses say is beats, which few care for, so each thing that they do can be subscribed to apart.
Deed = Literal["start", "beat", "exit", "fork"]
Topic = type[Event] | Deed
Subscriptions = dict[Topic, Handler]


@dataclass(frozen=True)
class While:
    """A handler that has nothing to do, and is not called, while a collection is empty. That must never be replaced."""

    pending: Sized
    handler: Handler

    def __call__(self, event: Event) -> None:
        if self.pending:
            self.handler(event)


class Dispatcher:
    def __init__(self) -> None:
        self._handlers: dict[Topic, list[tuple[object, Handler]]] = defaultdict(list)

    def subscribe(self, subscriptions: Subscriptions) -> None:
        for topic, handler in subscriptions.items():
            for each in get_args(Deed) if topic is Witnessed else [topic]:
                entry = (handler.pending, handler.handler) if isinstance(handler, While) else (True, handler)
                self._handlers[each].append(entry)

    def observe(self, event: Event) -> None:
        self.observe_all((event,))

    def observe_all(self, events: Iterable[Event]) -> None:
        handlers = self._handlers
        for event in events:
            for is_awake, handler in handlers[event.did if type(event) is Witnessed else type(event)]:
                if is_awake:
                    handler(event)
