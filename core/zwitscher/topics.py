"""Topic names, and which of them the LAN's login may use."""

HOME_ASSISTANT_STATUS = "homeassistant/status"
BIRDNET = "birdnet"
BIRDNET_STATUS = "birdnet/status"

# Both brokers take their rules from here.
READABLE_FROM_LAN = (
    "zwitscher/+/observation",
    "zwitscher/+/status",
    "zwitscher/+/state/#",
    "homeassistant/#",
    "birdnet/#",
)
WRITABLE_FROM_LAN = (HOME_ASSISTANT_STATUS,)


def observation(station: str) -> str:
    return f"zwitscher/{station}/observation"


def status(station: str) -> str:
    return f"zwitscher/{station}/status"


def state(station: str, name: str) -> str:
    return f"zwitscher/{station}/state/{name}"


def availability(station: str) -> str:
    """Relay's will. `status` is the API's, which cannot speak for what relay publishes."""
    return state(station, "availability")


def discovery(station: str) -> str:
    return f"homeassistant/device/zwitscher_{station}/config"


def internal(station: str, kind: str, source: str = "+") -> str:
    return f"zwitscher/{station}/internal/{kind}/{source}"
