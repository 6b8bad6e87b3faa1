"""One real kernel for all these tests, the same that `run.py notebook` gives Jupyter.

Its environment names a "real" provider, with a key. That is a second mock, on loopback.
"""

import os
from dataclasses import dataclass, field

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from course.notebooks import KERNEL, install_kernel
from mock_model.fixture import MockModel
from mock_model.mock import Mock
from mock_model.server import serve

OUTSIDE = ("ANTHROPIC_", "OPENAI_", "CLAUDE", "MINICODER_", "XDG_")


@dataclass
class Output:
    printed: str = ""
    plots: list = field(default_factory=list)
    error: str = ""  # as Jupyter would show it
    questions: int = 0  # how many times a box asked for input


class Kernel:
    def __init__(self, client):
        self.client = client

    def attempt(self, code, typed="n"):
        output = Output()

        def note(message):
            content = message["content"]
            if message["msg_type"] == "stream":
                output.printed += content["text"]
            if message["msg_type"] == "display_data":
                output.plots.append(content["data"]["image/png"])
            if message["msg_type"] == "error":
                output.error = "\n".join(content["traceback"])

        def answer(message):
            output.questions += 1
            self.client.input(typed)

        self.client.execute_interactive(
            code, output_hook=note, stdin_hook=answer, allow_stdin=True, stop_on_error=False, timeout=150
        )
        return output

    def run(self, code, typed="n"):
        output = self.attempt(code, typed)
        assert not output.error, output.error
        assert "Warning" not in output.printed
        return output


@pytest.fixture(scope="package")
def provider():
    mock = Mock()
    with serve(mock, key="provider-key") as server:
        yield MockModel(server.url, mock, server.exchanges)


@pytest.fixture(scope="package")
def running_kernel(tmp_path_factory, provider):
    folder = tmp_path_factory.mktemp("jupyter")
    install_kernel(folder)
    env = {name: value for name, value in os.environ.items() if not name.startswith(OUTSIDE)}
    env |= {
        "HOME": str(folder),
        "USERPROFILE": str(folder),
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "MINICODER_BASE_URL": f"{provider.url}/v1",
        "MINICODER_API_KEY": "provider-key",
        "MINICODER_MODEL": "far-away",
        "MINICODER_PROTOCOL": "chat",
    }
    specs = KernelSpecManager(kernel_dirs=[str(folder / "kernels")])
    manager = KernelManager(kernel_name=KERNEL["name"], kernel_spec_manager=specs)
    manager.start_kernel(env=env, cwd=str(folder))
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        yield Kernel(client)
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


@pytest.fixture
def kernel(running_kernel, provider):
    """With no names left from the test before."""
    running_kernel.run("%reset -f")
    provider.exchanges.clear()
    provider.mock.faults = []
    return running_kernel
