"""The application's three kinds of process: web server, worker and beat."""
