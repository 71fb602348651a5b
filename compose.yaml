# Settings go into a file named .env beside this one. See docs/docker.md.
name: zwitscher

x-confined: &confined
  user: "1000:1000"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  logging:
    driver: json-file
    options: {max-size: 2m, max-file: "2"}

x-station: &station
  <<: *confined
  image: zwitscher:local
  pull_policy: never
  env_file:
    - {path: .env, required: false}
  environment:
    ZWITSCHER_DATA: /data
    ZWITSCHER_CACHE: /data/cache
    ZWITSCHER_MODELS: /models
    ZWITSCHER_HOST: 0.0.0.0
    ZWITSCHER_BROKER: mqtt://mosquitto:1884
    # Converting BirdNET unpacks it here, and /tmp is memory.
    TMPDIR: /data
    # These may also come from the shell.
    ZWITSCHER_AUDIO:
    ZWITSCHER_LANGUAGE:
    ZWITSCHER_LAT:
    ZWITSCHER_LON:
    ZWITSCHER_MQTT_PASSWORD:
    ZWITSCHER_MQTT_PORT:
    ZWITSCHER_PASSWORD:
    ZWITSCHER_PORT:
    ZWITSCHER_STATION:
    ZWITSCHER_TIMEZONE:
    ZWITSCHER_BIRDNET_URL:
    ZWITSCHER_VIDEO:
    ZWITSCHER_VIEWS:
    ZWITSCHER_REST_AT_NIGHT:
    ZWITSCHER_DETECTOR:
    ZWITSCHER_DETECTOR_URL:
    ZWITSCHER_PICTURE_MODEL:
    ZWITSCHER_MOBILENET_URL:
    ZWITSCHER_HOME_ASSISTANT_BROKER:
    ZWITSCHER_ALERT_URLS:
    ZWITSCHER_BIRDWEATHER_TOKEN:
  volumes:
    - &data data:/data
    - &models ${ZWITSCHER_MODELS:-./models}:/models:ro

x-service: &service
  <<: *station
  init: true
  entrypoint: [zwitscher, service, --heartbeat, /tmp/heartbeat]
  depends_on:
    mosquitto: {condition: service_healthy}
  healthcheck:
    # Docker restarts no unhealthy container, so a service that has frozen is killed from here.
    test:
      - CMD-SHELL
      - >-
        find /tmp/heartbeat -newermt '20 seconds ago' | grep -q . && exit;
        find /tmp/heartbeat ! -newermt '2 minutes ago' | grep -q . && sleep 5 &&
        find /tmp/heartbeat ! -newermt '2 minutes ago' | grep -q . && kill -9 -1; exit 1
    interval: 30s
    start_period: 30s

services:
  setup:
    <<: *station
    build:
      context: .
      network: host
      args:
        PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.11-slim-bookworm}
    command: [setup]
    volumes: [*data, *models, &recordings "./recordings:/recordings:ro"]
    restart: "no"
    mem_limit: 1g

  mosquitto:
    <<: *confined
    image: ${MOSQUITTO_IMAGE:-eclipse-mosquitto:2.0}
    command: [mosquitto, -c, /mosquitto/config/mosquitto.conf]
    depends_on:
      setup: {condition: service_completed_successfully}
    ports: ["${ZWITSCHER_MQTT_PORT:-1883}:1883"]
    volumes:
      - data:/data:ro
      - ./mosquitto:/mosquitto/config:ro
    tmpfs: [/mosquitto/data, /mosquitto/log]  # or the image would make two more volumes
    healthcheck:
      test: [CMD, grep, -q, ":075C 00000000:0000 0A", /proc/net/tcp]  # listening on 1884
      interval: 5s
    mem_limit: 96m

  capture-audio:
    <<: *service
    command: [capture-audio]
    # As a folder and not under `devices`, so that a microphone may be absent, or come later.
    volumes: [*data, *models, "/dev/snd:/dev/snd", *recordings]
    device_cgroup_rules: ["c 116:* rw"]
    group_add: ["${AUDIO_GID:-29}"]
    mem_limit: 256m

  gate:
    <<: *service
    command: [gate]
    mem_limit: 192m

  audio-classifier:
    <<: *service
    command: [audio-classifier]
    mem_limit: 1g  # for converting BirdNET, once

  # A USB camera needs compose.usbcamera.yaml too, and the Pi's own compose.picamera.yaml.
  capture-video:
    <<: *service
    command: [capture-video]
    volumes: [*data, *models, *recordings]
    mem_limit: 512m

  vision:
    <<: *service
    command: [vision]
    mem_limit: 768m  # for preparing SigLIP and the detector side by side, once

  fusion:
    <<: *service
    command: [fusion]
    mem_limit: 192m

  relay:
    <<: *service
    command: [relay]
    mem_limit: 256m  # with Apprise, and a clip being encoded for BirdWeather

  api:
    <<: *service
    command: [api]
    ports: ["${ZWITSCHER_PORT:-8080}:${ZWITSCHER_PORT:-8080}"]
    mem_limit: 384m  # with one upload being unpacked

volumes:
  data:
