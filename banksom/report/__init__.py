"""report.html, and the palette, pictures and page style that any other page can reuse."""
