"""All that leaves the station: Home Assistant, alerts and BirdWeather."""
