"""Generated screens, drawn by Chromium and labelled through the DOM."""
