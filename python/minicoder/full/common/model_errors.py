"""What a failed request says."""

import re

from minicoder.model import ModelError

OVERFLOW_WORDINGS = (
    r"(prompt|input) is too long",  # Anthropic, Bedrock
    r"context[_ ](length|window|size)",  # OpenAI, llama.cpp, vLLM, LM Studio
    r"request_too_large",
    r"input token count.{0,40}exceeds",  # Gemini
    r"exceeded model token limit",  # Kimi
    r"maximum (prompt|model) length",
)
OVERFLOW = re.compile("|".join(OVERFLOW_WORDINGS), re.IGNORECASE)


def is_overflow(error: ModelError) -> bool:
    return error.status in (400, 413) and bool(OVERFLOW.search(str(error)))


def explain(body: object) -> str:
    """The sentence inside an API's error body, with its code."""
    match body:
        case [inner] | {"error": inner}:
            return explain(inner)
        case {"message": str(message), **rest}:
            code = rest.get("code")
            if not isinstance(code, str):
                code = rest.get("type")
            return f"{message} ({code})" if code else message
        case str():
            return body[:500]
    return ""
