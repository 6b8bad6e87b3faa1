from app.preview import preview

assert preview("short") == "short"
assert preview("twelve chars") == "twelve chars"
assert preview("thirteen char") == "thirteen ..."
