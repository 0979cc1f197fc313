def forget_old_calls() -> None:
    pass
