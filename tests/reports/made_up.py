"""Made-up text and runs."""

NASTY = (
    "=Refunded. \x00\x1b[31m ]]> <script>&amp; \ufffe\uffff \ud83d \u202e\r\n@octocat | Готово €"
)
