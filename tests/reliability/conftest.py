from tests.station.conftest import broker, mosquitto

__all__ = ["broker", "mosquitto"]
