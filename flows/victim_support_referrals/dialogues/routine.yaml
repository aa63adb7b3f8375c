opening: evening help in Spanish
now: 2026-12-25
turns:
  - start:
    asks: [needs]
  - continue: {needs: [counseling, support group, Spanish, evening]}
    ran: [draft_options, draft_checklist]
    waits: conversation
---
dialogue: "Routine: four options are listed, and the one last verified 140 days ago is marked"
after: evening help in Spanish
turns:
  - continue:
    inbox:
      overdue: false
      data:
        verifyFirst: [O-2]
        unmatchedNeeds: []
        options:
          - {service_name: Alder Talking Rooms (synthetic), verify_first: false}
          - {service_name: Cedar Circle (synthetic), last_verified: 2026-08-07, verify_first: true}
          - {service_name: Fir Family Centre (synthetic), verify_first: false}
          - {service_name: Ironwood Online Counseling (synthetic), verify_first: false}
  - decide: done
    waits: safetyPlanning
  - decide: not_needed
    waits: referral
  - decide: done
    ends: referred
---
dialogue: The person wants no referral
after: evening help in Spanish
turns:
  - decide: done
  - decide: done
  - decide: not_needed
    ends: no_referral
---
dialogue: New needs bring new options, and the advocate's decisions lapse
after: evening help in Spanish
turns:
  - decide: done
  - decide: done
    waits: referral
  - reset: {needs: [shelter, helpline, Arabic]}
    ran: [draft_options, draft_checklist]
    waits: conversation
    state: {unmatchedNeeds: [helpline]}
---
dialogue: The agent cannot decide, and a held case falls overdue
after: evening help in Spanish
turns:
  - continue: {conversation: done}
    rejected: {conversation: read_only}
    waits: conversation
  - decide: held
    waits: conversation
  - later: 2d
    continue:
    inbox: {overdue: true}
---
dialogue: An advocate's refusal closes the case
after: evening help in Spanish
turns:
  - decide: refused
    ends: refused
---
dialogue: A programme may trust its listings for longer
now: 2026-12-25
turns:
  - start: {needs: "Support groups, spanish, evenings", verifyAfterDays: 180}
    waits: conversation
    state: {needs: [support group, Spanish, evening], verifyFirst: []}
