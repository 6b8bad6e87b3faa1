"""What a browser lacks and the chapters need. These modules run only in the page's worker, under Pyodide.

`host` is the JavaScript side: see static/worker.js.
"""
