"""The web app: an HTTP API over the library, and the page that uses it."""
