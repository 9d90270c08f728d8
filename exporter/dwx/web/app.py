"""Puts the Flask application together."""

from flask import Flask

from dwx.fleet import Fleet
from dwx.metrics.exposition import Exposition
from dwx.web import monitoring


def create_app(fleet: Fleet, exposition: Exposition) -> Flask:
    app = Flask(__name__)
    app.register_blueprint(monitoring.blueprint(fleet, exposition))
    return app
