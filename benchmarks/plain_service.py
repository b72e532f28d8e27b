"""The peer: the service that a lab would write for itself.

python plain_service.py PIPELINE.joblib DATABASE PORT
"""

import sys

import joblib
import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import create_engine, event
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column


class Base(DeclarativeBase):
    pass


class Stored(Base):
    __tablename__ = "results"
    id: Mapped[int] = mapped_column(primary_key=True)
    value: Mapped[float]
    spectrum: Mapped[bytes]


class Spectra(BaseModel):
    wavelengths: list[float]
    spectra: list[list[float]]


pipeline = joblib.load(sys.argv[1])
engine = create_engine(f"sqlite:///{sys.argv[2]}", connect_args={"timeout": 60})
app = FastAPI()


@event.listens_for(engine, "connect")
def make_durable(connection, _):
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")


@app.get("/v1/health")
async def health():
    return {}


@app.post("/predict")
async def predict(body: Spectra):
    return {"values": pipeline.predict(np.array(body.spectra)).ravel().tolist()}


@app.post("/store")
def store(body: Spectra):
    spectra = np.array(body.spectra)
    row = Stored(value=pipeline.predict(spectra).item(), spectrum=spectra.tobytes())
    with Session(engine) as session:
        session.add(row)
        session.commit()
        return {"id": row.id, "value": row.value}


Base.metadata.create_all(engine)
uvicorn.run(app, port=int(sys.argv[3]), access_log=False, log_level="warning")
