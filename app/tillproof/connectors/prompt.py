from tillproof.connectors.native import NativeConnector


class PromptConnector(NativeConnector):
    pass
