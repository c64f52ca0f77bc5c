"""What every result says about its own origin."""

from dataclasses import dataclass

NOTICE = "Research software, not a medical device."


@dataclass(frozen=True)
class ModelId:
    name: str
    weights_sha256: str

    def to_json(self) -> dict[str, str]:
        return {"model": self.name, "weights_sha256": self.weights_sha256}
