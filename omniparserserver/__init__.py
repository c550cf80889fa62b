"""The screen parser: pixels in, numbered elements out. See `pipeline.Pipeline` and `app.create_app`."""

BOX_THRESHOLD = 0.05
