import sys

from router import dispatch

if __name__ == "__main__":
    print(dispatch(sys.argv[1]))
