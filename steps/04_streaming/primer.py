"""The four ideas of asyncio that the agent needs: coroutine, await, task and async generator."""

import asyncio
from collections.abc import AsyncGenerator


async def search(word: str) -> str:
    print(f"  searching for {word}")
    await asyncio.sleep(1)  # stands for any wait: a disk, a program, a server
    print(f"  found {word}")
    return word.upper()


async def speak() -> AsyncGenerator[str, None]:
    for word in ["cats", "dogs"]:
        await asyncio.sleep(0.1)
        yield word


async def main() -> None:
    print("One after the other:")
    results = []
    async for word in speak():
        results.append(await search(word))
    print(results)

    print("Side by side:")
    tasks = []
    async for word in speak():
        tasks.append(asyncio.create_task(search(word)))
    print([await task for task in tasks])


if __name__ == "__main__":
    asyncio.run(main())
