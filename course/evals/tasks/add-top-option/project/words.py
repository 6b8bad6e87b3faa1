import argparse
from collections import Counter
from pathlib import Path


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("file")
    options = parser.parse_args()
    counts = Counter(Path(options.file).read_text().lower().split())
    for word, count in counts.most_common():
        print(word, count)


if __name__ == "__main__":
    main()
