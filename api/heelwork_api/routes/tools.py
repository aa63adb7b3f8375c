from fastapi import FastAPI

from heelwork_api.server import Server


def add_routes(app: FastAPI, server: Server) -> None:
    pass
