"""The protocol's methods. The library calls them by name, with the arguments already checked."""

import asyncio
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import cast
from uuid import uuid4

import acp
from acp import RequestError, schema

from minicoder.acp.prompts import Part
from minicoder.acp.servers import Server, config_of
from minicoder.acp.session import Session
from minicoder.full.app.models import restore_environment
from minicoder.full.common.transcript import conversations, replay
from minicoder.full.common.version import VERSION
from minicoder.full.rewind.checkpoints import read_points
from minicoder.options import Options

FAILED, NOT_FOUND = -32603, -32002  # the protocol's codes
PAGE_SIZE = 50
MAX_TITLE_CHARS = 100


@contextmanager
def explaining() -> Iterator[None]:
    """An editor shows an error's message, and the library's own would be "Internal error"."""
    try:
        yield
    except (ValueError, OSError) as error:
        raise RequestError(FAILED, str(error)) from None


def folder_at(cwd: str) -> Path:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise RequestError(FAILED, f"{cwd} is not the absolute path of a folder.")
    return Path(cwd).resolve()


def summary(transcript: Path, cwd: str) -> schema.SessionInfo:
    points = read_points(transcript.with_suffix(".rewind"))
    title = " ".join(points[0].prompt.split()) if points else ""
    changed = datetime.fromtimestamp(transcript.stat().st_mtime, UTC)
    return schema.SessionInfo(
        session_id=transcript.stem,
        cwd=cwd,
        title=title[:MAX_TITLE_CHARS],
        updated_at=changed.isoformat(),
    )


class Agent:
    client: acp.Client  # the library hands it over before the first message

    def __init__(self, options: Options) -> None:
        self.options = options
        self.sessions: dict[str, Session] = {}
        self.environment = dict(os.environ)

    def on_connect(self, client: acp.Client) -> None:
        self.client = client

    async def initialize(self, protocol_version: int, **_: object) -> schema.InitializeResponse:
        capabilities = schema.AgentCapabilities(
            load_session=True,
            prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
            mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            session_capabilities=schema.SessionCapabilities(
                list=schema.SessionListCapabilities(), close=schema.SessionCloseCapabilities()
            ),
        )
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=capabilities,
            auth_methods=[],
            agent_info=schema.Implementation(name="minicoder", title="Minicoder", version=VERSION),
        )

    async def new_session(
        self, cwd: str, mcp_servers: Sequence[Server] | None = None, **_: object
    ) -> schema.NewSessionResponse:
        session_id = str(uuid4())
        options = replace(self.options, root=folder_at(cwd), session_id=session_id)
        session = await self.open(session_id, options, mcp_servers)
        session.offer_commands_once_answered()
        return schema.NewSessionResponse(session_id=session_id, modes=session.modes())

    async def load_session(
        self, cwd: str, session_id: str, mcp_servers: Sequence[Server] | None = None, **_: object
    ) -> schema.LoadSessionResponse:
        root = folder_at(cwd)
        found = [path for path in conversations(root) if path.stem == session_id]
        if not found:
            raise RequestError(NOT_FOUND, f"There is no conversation {session_id} in {root}.")
        await self.close_session(session_id)
        with explaining():
            # From the file, since the chat may not open until the user has answered a question.
            _header, history = replay(found[0].read_bytes().splitlines(), damaged=lambda line: None)
        session = await self.open(
            session_id, replace(self.options, root=root, resume=session_id), mcp_servers
        )
        await session.retell(history.messages)
        return schema.LoadSessionResponse(modes=session.modes())

    async def list_sessions(
        self, cwd: str | None = None, cursor: str | None = None, **_: object
    ) -> schema.ListSessionsResponse:
        cwd = cwd or str(self.options.root)
        with explaining():
            paths = conversations(folder_at(cwd))
            start = int(cursor or 0)
            end = start + PAGE_SIZE
            page = [summary(path, cwd) for path in paths[start:end]]
        return schema.ListSessionsResponse(
            sessions=page, next_cursor=str(end) if paths[end:] else None
        )

    async def prompt(
        self, session_id: str, prompt: Sequence[Part], **_: object
    ) -> schema.PromptResponse:
        with explaining():
            return schema.PromptResponse(stop_reason=await self.find(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: object) -> None:
        if session_id in self.sessions:
            self.sessions[session_id].cancel()

    async def set_session_mode(self, session_id: str, mode_id: str, **_: object) -> None:
        with explaining():
            self.find(session_id).set_mode(mode_id)

    async def close_session(self, session_id: str, **_: object) -> None:
        if session_id in self.sessions:
            await self.sessions[session_id].close()
            self.sessions.pop(session_id, None)
            if not self.sessions:
                restore_environment(self.environment)

    def find(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise RequestError(NOT_FOUND, f"The session {session_id} is not open.")
        return self.sessions[session_id]

    async def open(
        self, session_id: str, options: Options, servers: Sequence[Server] | None
    ) -> Session:
        for other in self.sessions.values():
            if other.options.root != options.root:  # one's settings would set variables for both
                busy = f"This Minicoder is working in {other.options.root}."
                raise RequestError(FAILED, f"{busy} Start another for {options.root}.")
        with explaining():
            session = Session(session_id, options, config_of(servers or []), self.client)
            self.sessions[session_id] = session
            try:
                await session.ready()
            except BaseException:
                await self.close_session(session_id)
                raise
        return session


async def serve(
    options: Options, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    """Until the editor leaves. Then close every session, and all that it started."""
    agent = Agent(options)
    try:
        # The cast is safe: the library answers "not found" for the methods that we lack.
        await acp.run_agent(cast(acp.Agent, agent), writer, reader)
    finally:
        await asyncio.gather(*map(agent.close_session, list(agent.sessions)))
