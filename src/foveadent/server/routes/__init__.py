"""The server's routes. Each is a plain function, which FastAPI runs off its event loop."""
