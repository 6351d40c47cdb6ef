# Untested: this image has not been built. See docs/install.md.
FROM openeuler/openeuler:24.03-lts

RUN dnf install --assumeyes python3 python3-pip git shadow-utils && dnf clean all && useradd --create-home andon

COPY . /tmp/andon
RUN python3 -m venv /opt/andon \
    && /opt/andon/bin/pip install --no-cache-dir --constraint /tmp/andon/constraints.txt /tmp/andon \
    && rm -rf /tmp/andon

USER andon
WORKDIR /home/andon
ENV PATH=/opt/andon/bin:$PATH GATEWAY_HOME=/home/andon/data
# Mosquitto is fetched now, so that a start needs no network. Inside a container loopback reaches nobody, so the
# listeners are opened, and the ports that you publish decide who gets in.
RUN python3 -c "from gateway.system.programs import MOSQUITTO, locate; locate(MOSQUITTO)" \
    && mkdir --mode 700 data \
    && printf '[%s]\nbind = "0.0.0.0"\n' api webhooks mqtt > data/gateway.toml

VOLUME /home/andon/data
EXPOSE 9500 9501 1883 8883
CMD ["gateway", "serve"]
