from tillproof.infra.fields import Input, Label


class PromptOptions(Input):
    model: Label
    system_prompt: str
