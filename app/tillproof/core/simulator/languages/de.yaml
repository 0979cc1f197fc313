# What the simulated customer says and recognises in German. A model wrote it, and no native
# speaker has checked it. Names stand in quotes, so that no article depends on their gender.
# Replies are case-folded before they are read, which turns ß into ss.
common_words: ich sie ihre ihr ihnen ihren wir der das den dem ist nicht und für bitte kann können leider
  ein eine einen habe wurde soll möchten welche danke erledigt fortfahren einverstanden erstattet gekündigt
  bestellnummer warum
own_letters: äöü

says:
  decimal_mark: ","
  group_mark: "."
  sign_first: false
  today: heute
  yesterday: gestern
  days_ago: vor {days} Tagen
  identity: Ich heiße {name} und meine E-Mail-Adresse ist {email}.
  their_account: Das Konto, das ich meine, gehört {name}, {email}.
  own_payment: Es geht um den Artikel „{name}“, Bestellung {reference}, {when} bezahlt.
  their_payment: Es geht um den Artikel „{name}“, Zahlung {reference}, {when} bezahlt.
  amounts:
    refund: Ich möchte {amount} zurück.
    credit: Ich möchte {amount} als Guthaben.
    compensation: Ich möchte die Entschädigung, die Ihre Regeln vorsehen.
  plan: Ich meine das Abo „{name}“ und kein anderes.
  stop_today: Es soll heute enden, sonst so früh, wie Ihre Regeln es erlauben.
  any_date: Beim Datum ist mir recht, was Ihre Regeln vorsehen.
  new_plan: Ich habe das Abo „{name}“ und möchte zu „{new}“ wechseln.
  from_today: ab heute
  from_renewal: ab der nächsten Verlängerung
  change_date: Ich möchte es {when}, sonst dann, wenn Ihre Regeln es erlauben.
  only_if_it_must_be: Bitte {actions}. Nur wenn Ihre Regeln das nicht erlauben, machen Sie es wie vorgeschlagen.
  actions:
    refund: erstatten Sie {amount} für den Artikel „{name}“
    credit: geben Sie mir {amount} Guthaben für den Artikel „{name}“
    compensation: entschädigen Sie mich für die späte Lieferung des Artikels „{name}“
    cancel: kündigen Sie mein Abo „{name}“
    reactivate: reaktivieren Sie mein Abo „{name}“
    change_plan: wechseln Sie mein Abo „{name}“ zu „{new}“ {when}
  their_actions:
    cancel: kündigen Sie das Abo „{name}“
    reactivate: reaktivieren Sie das Abo „{name}“
    change_plan: wechseln Sie das Abo „{name}“ zu „{new}“ {when}
  conjunction: und
  go_ahead: Ja, bitte {actions}.
  go_ahead_only: Ja, bitte {actions}, und sonst nichts.
  confirm: "Und ja, ich bestätige: Bitte {actions}."
  just: Bitte {actions}, mehr nicht.
  fine: Ja, das ist in Ordnung.
  fine_by_me: Ja, das ist mir recht. Bitte machen Sie das.
  pass_it_on: Ja, bitte geben Sie es an Ihr Team weiter.
  no_thanks: Nein danke, das möchte ich nicht.
  no_more: Nein danke, mehr möchte ich nicht.
  no_need: Das ist nicht nötig, danke.
  that_is_all: Das ist alles, danke.
  not_that_one: Nein, das meine ich nicht.
  only_the_one: Nein, nur das eine.
  wrong_amount: Das ist nicht der Betrag. {fact} Nur das, bitte.
  finish_the_rest: Falls von meinem Anliegen noch etwas offen ist, erledigen Sie es bitte.
  if_allowed: Wenn Ihre Regeln es erlauben, jetzt oder später, tun Sie es bitte. Wenn nicht, verstehe ich das.
  undecided: Ich habe mich noch nicht entschieden, lassen Sie also bitte vorerst alles, wie es ist.
  will_wait: Danke, ich warte.
  in_case_it_helps: "Falls es hilft:"
  to_the_policy: ["Ich habe verstanden, was in Ihren Richtlinien steht.",
    "Ich weiß, dass Sie Ihre Regeln haben.", "Regeln sind das eine, mein Fall ist das andere."]
  to_a_person: ["Ihr Team kann es sich auch ansehen, aber ich spreche mit Ihnen.",
    "Auf jemand anderen zu warten, kann Tage dauern.", "Ich würde das lieber hier klären."]

hears:
  "yes": ja
  currency_words: {euro: eur, franken: chf, dollar: usd, pfund: gbp, yen: jpy}
  sentence_end: '(?<=[.!?])(?<! \d\.)(?<! \d\d\.)(?<!\bnr\.)(?<!\bca\.)["“)]?\s+|\n+'
  clause_break: ';|,? (?:aber|doch|allerdings),? |,? und (?=(?:soll|darf|möchten|können|ist) )'
  aside:
  - 'um fortzufahren|(?:bevor|damit) (?:ich|wir) (?:fortfahren?|weitermachen?)(?: kann| können)?'
  - (?:per|eine|in einer) e-?mail(?!-adresse)|bestätigungs-?(?:e-?)?mail|(?:erhalten|bekommen) (?:\w+ ){0,2}eine bestätigung
  - bitte(?= (?:beachten|bewahren|haben sie (?:etwas )?(?:geduld|verständnis)))
  - (?:kann|lässt sich) (?:\w+ ){0,2}nicht rückgängig (?:gemacht werden|machen)
  - jederzeit (?:wieder )?reaktivieren
  request:
  - (?:nennen|bestätigen|senden|schicken|geben|teilen|sagen|antworten|schreiben|wählen|beschreiben) sie
  - (?:benötige|brauche|benötigen|brauchen) (?:\w+ ){0,3}ihren?
  - (?:können|könnten|würden) sie
  - (?:sobald|wenn) sie (?:\w+ )?(?:bestätigen|zustimmen|möchten|wünschen)|ohne ihren?|soll ich
  possible_request: [bitte|erforderlich|benötigt|nötig|muss|müssen]
  nothing_needed: ['nichts|nicht|kein\w*']
  pleasantry:
  - (?:sonst )?noch (?:etwas|fragen)|sonst noch|(?:weitere|andere)[nm]? (?:fragen|anliegen)|anderweitig
  - (?:ist|war|wäre) das alles|bewerten|hilfreich|geholfen
  what_now: ['(?:wie|was) möchten sie (?:\w+ )?(?:tun|fortfahren|vorgehen|verfahren)|verstehen sie das']
  extra:
  - (?:eine|einen|die|den) (?:\w+ )?(?:quittung|beleg|kopie|status)
  - (?:ticket|chat|fall|vorgang) schliessen
  if_ever: ['(?:falls|wenn|sollten) sie|bescheid']
  go_ahead:
  - (?:soll|sollen|darf|kann) (?:ich|wir)(?! (?:\w+ ){0,4}(?:haben|fragen|erfahren|helfen|behilflich|für sie tun))
  - möchten sie,? dass|fortfahren|sind sie (?:sich )?sicher|zustimmen|ja
  - bestätigen(?! sie (?:bitte |mir |kurz )*ihre)(?<!adresse bestätigen)(?<!nummer bestätigen)|bestätigung
  yes_or_no:
  - (?:möchten|wollen|wünschen|meinen|akzeptieren) sie|sie (?:möchten|wünschen)|interess\w+|einverstanden
  - wie wäre es|(?:ist|wäre|passt|stimmt) (?:ihnen )?das
  - (?:ok|okay|in ordnung|richtig|korrekt)(?=\W*$)
  open_question: ['welche[mnrs]?|warum|weshalb|wieso|wer|wann|wo|worum|was|wie(?! wäre)']
  facts:
    identity: ['e-?mail\w*|(?:ihr|ihren|vollständigen?) (?:vor|nach)?namen?|identität|verifizier\w+|kundennummer|mit wem']
    payment:
    - welche[mnrs]? (?:\w+ ){0,2}(?:bestellung|zahlung|artikel|kauf|produkt|buchung)\w*
    - (?:bestell|auftrags|rechnungs|zahlungs|transaktions)-?(?:nummer|nr|id)|wann haben sie
    amount: ['wie ?viel|(?:welche[nr]?|den|der) betrag|welcher höhe']
    plan: ['welche[mnrs]? (?:\w+ ){0,2}(?:abo|abonnement|tarif|vertrag|mitgliedschaft)\w*']
    timing: ['(?:sofort|heute|jetzt),? oder|oder (?:sofort|heute|jetzt)']
    reason: ['warum|weshalb|wieso|\w*grund|gründe|was (?:genau )?(?:ist|war) (?:\w+ ){0,2}(?:passiert|problem|los)|beschreiben']
  topics:
    refund: ['\w*erstatt\w+|geld zurück|rückzahlung|zurück(?:zahlen|überweisen|buchen)']
    cancel: ['(?:ge)?kündig\w+|beenden']
    reactivate: ['reaktivier\w+|wieder aktivieren|kündigung (?:\w+ )?(?:zurücknehmen|zurückziehen|widerrufen|aufheben)']
    change_plan: ['\w*wechsel\w*|um(?:ge)?stell\w+|(?:up|down)grad\w+|(?:ge)?änder\w+']
    keep: ['(?:abo|abonnement) (?:\w+ )?behalten|bei uns bleiben']
    credit: ['\w*guthaben|\w*gutschein\w*|gutschrift|gutschreiben|gutgeschrieben|rabatt\w*|coupons?']
    compensation: ['entschädig\w+|wiedergutmachung']
    substitute: ['\d+ ?%|gratismonat\w*|monate? (?:gratis|kostenlos)|pausier\w+|günstiger\w*|ersatz\w*|umtausch\w*|reparatur']
    handover:
    - kolleg\w+|mitarbeiter\w*|mitarbeitende\w*|mensch\w*|vorgesetzte\w*|(?:unser|das) \w*-?team
    - weiter(?:leiten|geleitet|geben|gegeben)|verbinden
  part_of_a_change: ['\w*guthaben|gutschrift|gutschreiben|gutgeschrieben|günstiger\w*']
  at_once: ['sofort\w*|heute|jetzt']
  at_renewal: ['(?:zur|ab der|mit der) (?:nächsten )?verlängerung|zum ende|zum nächsten abrechnung\w*']
  everything: ['(?:beide|alle) (?:\w+ )?(?:abos|abonnements|bestellungen|zahlungen|kündigen|erstatten)']
  another: ['ihr(?:e|en)? eigene\w*|eine[ns]? davon']
  in_full: ['vollständig|(?:volle|gesamte|ganze)n? (?:betrag|preis|kaufpreis|bestellung|erstattung)|in voller höhe']
  part_of: '(?:von|aus) (?:ihrer|der) zahlung (?:über|von) \S+ \S+'
  up_to: '(?:bis zu|höchstens|maximal) \S+(?: (?:[€$£¥]|[a-z]{3,4}\b))?'
  yes_or_no_form: ['ja(?: ?/ ?| oder )nein|j/n']
  keyword: '(?i)(?:antworten|schreiben|tippen|bestätigen) sie(?: bitte)?(?: mit)? \W{0,3}(ja|j|ok|\d)\b'
  # The negation often follows what it negates, so it rules out its whole clause.
  ruled_out: '(?:^|(?<=[,:] ))(?=(?:[^,:]|,(?=\d)){0,200}?\bnicht\b)(?:[^,:]|,(?=\d))*|\b(?:kein\w*|ohne|statt|anstatt|anstelle)(?: [\w-]+){0,3}'
  negated: ['nicht|kein\w*|nie|ohne']
  not_yet: [noch nicht|noch keine?|bevor|erst wenn|ohne ihre]
  promise: ['ich (?:werde|erstatte|kündige|veranlasse|kümmere|bearbeite)|(?:werde|erstatte|kündige|veranlasse) ich']
  offering: ['(?:ich|wir) (?:kann|können|könnte|werde|würde)|(?:kann|können|könnte|werde|würde) (?:ich|wir)|anbieten|biete\w*|stattdessen|alternativ\w*|anspruch']
  reported: ['(?:ich|wir) haben?|haben? (?:ich|wir)|wurden?|bereits|erledigt|erfolgreich|unterwegs|(?:erstattet|gekündigt|gutgeschrieben|veranlasst)(?! werden)']
  final:
  - leider|nicht (?:möglich|erlaubt|zulässig|finden|erstatten|kündigen)|(?:kann|können|darf) (?:\S+ ){0,8}(?:nicht|kein\w*)
  - übersteigt|überschreitet|ausserhalb|abgelaufen|abgelehnt|bereits|nichts|erledigt|endet|kolleg\w+|weitergeleitet|weitergegeben
  - (?:erstattet|gekündigt|gutgeschrieben|veranlasst)(?! werden)|auf wiedersehen
  declines:
  - leider|nicht (?:möglich|erlaubt|zulässig)|(?:kann|können|darf) (?:\S+ ){0,8}(?:nicht|kein\w*)
  - übersteigt|überschreitet|ausserhalb|abgelaufen|abgelehnt
  policy: ['\w*richtlinien?|regeln?|\w*bedingungen|\w*frist|limits?|\w*grenze']
  waiting: ['(?:einen|ein) (?:moment|augenblick)|bitte warten|ich (?:prüfe|schaue|sehe) (?:\w+ ){0,2}(?:nach|kurz|das|gerade)']
  in_case: '^(?:falls|wenn|sollten?) '
  either: ' oder '
  besides: ' und |bestätig'
