"""What an operator watches: Prometheus metrics of the whole service, from any web process."""
