flow: victim_support_referrals
title: Victim support referrals
description: >-
  For a victim services programme's staff. Lists services from a directory (synthetic, as bundled) that fit a set of
  needs, and hands them to an advocate. It takes listed needs only, never anyone's story, name or whereabouts.
keep_intent: false

fields:
  needs:
    type: array
    minItems: 1
    enum_from: known_needs
    parse: needs_only
    question: >-
      Which kinds of service, languages, hours and access are needed? For anything more, choose "something else".
      If someone may be in danger, follow your programme's emergency protocol first.
    hint: Only these values. "something else", like any other text, hands the case to an advocate for good.
  verifyAfterDays:
    type: integer
    minimum: 30
    maximum: 365
    default: 90
    hint: A listing last verified longer ago than this is marked verify_first.

  # Both lists are shown as tables and download as sheets, so their empty labels keep them out of the summary's text.
  options:
    label: ""
    items:
      properties:
        option_id: {type: string}
        service_name: {type: string}
        service_types: {type: array}
        languages: {type: array}
        hours: {type: string}
        cost: {type: string}
        access_features: {type: array}
        intake_as_listed: {type: string}
        last_verified: {type: string}
        verify_first: {type: boolean}
  checklist:
    label: ""
    items:
      properties:
        option_id: {type: string}
        confirm: {type: array}
  verifyFirst: {type: array, label: Options to verify first}
  unmatchedNeeds: {type: array, label: Needs that no option meets}

steps:
  - ask: needs

  - when: "'something else' in needs"
    steps:
      # `once` locks the needs, so no later call can take the case out of the advocates' inbox.
      - call: hand_over
        once: true
      - person: takeOver
        role: advocate
        parse_remark: no_personal_data
        deadline: 15m
        text: >-
          This request goes to a trained advocate. Any text that came with it was discarded, so tell the advocate
          yourself. If someone may be in danger, follow your programme's emergency protocol now: do not wait for this.
      - end: with_advocate
        needs: takeOver
        text: An advocate has taken this case over.

  - call: draft_options
    pure: true
    with: {needs: needs, verify_after_days: verifyAfterDays}
    sets: {options: options, verifyFirst: verify_first, unmatchedNeeds: unmatched_needs}
  - call: draft_checklist
    pure: true
    with: [options]
    sets: [checklist]

  - person: conversation
    role: advocate
    parse_remark: no_personal_data
    deadline: 1d
    show: [needs, options, verifyFirst, unmatchedNeeds]
    # A worrying note sent beside real needs is dropped unread, so every case gets the pointer.
    text: >-
      An advocate now talks with the person about the help that they want. The options are in no order of merit.
      If someone may be in danger, follow your programme's emergency protocol first.
  - person: safetyPlanning
    role: advocate
    parse_remark: no_personal_data
    deadline: 1d
    show: [needs]
    text: An advocate now plans for safety with the person, if they want to, under the programme's own protocol.
  - person: referral
    role: advocate
    parse_remark: no_personal_data
    deadline: 3d
    show: [needs, options, checklist, verifyFirst, unmatchedNeeds]
    text: An advocate now goes through the checklist and makes the referral that the person chooses and consents to.

  - end: no_referral
    when: referral == 'not_needed'
    needs: [conversation, safetyPlanning, referral]
    text: The advocate has closed this case without a referral.
  - end: referred
    needs: [conversation, safetyPlanning, referral]
    result: [options, checklist]
    text: The advocate has made the referral.
