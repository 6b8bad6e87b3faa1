"""Side jobs that an agent gives a model, such as summarising. Each is recognised from the request alone.

A role returns the text of its reply, or None when the request is not for it.
"""

from collections.abc import Callable
from typing import Any

from mock_model.roles.summary import summarise

ROLES: tuple[Callable[[dict[str, Any]], str | None], ...] = (summarise,)
