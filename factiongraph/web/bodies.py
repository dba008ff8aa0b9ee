"""What requests may hold."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict

from pydantic import BaseModel, ConfigDict, Field, with_config

MOST_NAMES = 50_000

Time = datetime | Literal[""] | None
Id = str | int | None
Name = Annotated[str, Field(min_length=1, max_length=400)]
Source = Annotated[
    str | None, Field(pattern="^[^:]{1,100}$", description="Whose ids these are. By default the graph's only source.")
]


@with_config(ConfigDict(extra="allow"))
class Message(TypedDict, total=False):
    """A row of the messages table. When it is stored, other fields are kept as x_ properties."""

    id: Id
    thread_id: Id
    parent_id: Id
    author: Id
    author_id: Id
    wall: Id
    title: str | None
    created_at: Time
    edited_at: Time
    text: str | None


class _Ends(TypedDict):
    source: str | int
    target: str | int


class Link(_Ends, total=False):
    weight: Annotated[float, Field(ge=0, le=1e15)]
    kind: str


_SAID: Any = [{"id": "n1", "parent_id": "17", "author": "newcomer", "text": "What they wrote."}]


class Rows(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"messages": _SAID}]})

    messages: list[Message] = []
    links: list[Link] = []
    source: Source = None


class Newcomer(Rows):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "What they wrote."}, {"messages": _SAID}]})

    text: str | None = Field(None, description="One person's words, in place of messages.")


class Bulk(Rows):
    model_config = ConfigDict(json_schema_extra={"examples": [{"names": ["user00007"], "messages": _SAID}]})

    names: list[Name] = Field([], max_length=MOST_NAMES, description="Stored citizens.")
