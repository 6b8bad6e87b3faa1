from dropzone.limits import MAX_UPLOAD_MB


def accept(size_mb):
    return size_mb <= MAX_UPLOAD_MB
