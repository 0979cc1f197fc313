def forget_expired() -> None:
    pass
