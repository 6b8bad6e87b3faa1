"""The one place where features meet. None of them imports another; they are joined here."""
