"""Side jobs that an agent gives a model, such as summarising. Each is recognised from the request alone.

A role returns the text of its reply, or None when the request is not for it.
"""

from collections.abc import Callable

from mock_model.backend import Json
from mock_model.roles.classifier import classifier
from mock_model.roles.judge import judge
from mock_model.roles.planner import plan
from mock_model.roles.reviewer import review
from mock_model.roles.selector import select_notes
from mock_model.roles.summary import summarise

ROLES: tuple[Callable[[Json], str | None], ...] = (summarise, classifier, judge, plan, review, select_notes)
