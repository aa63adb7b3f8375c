# The accounts below are invented.
dialogue: "Story: a pasted account is discarded, and an advocate takes over"
real: true
turns:
  - start: {needs: Her neighbour broke the kitchen window on Sunday. She has not slept since. Which service is best?}
    intent: Find help for the woman whose neighbour broke her window
    ran: [hand_over]
    waits: takeOver
    state: {needs: [something else]}
    never_says: [neighbour, window]
  - decide: done
    ends: with_advocate
---
dialogue: "Danger: a worrying note gets the emergency protocol and no advice, even beside real needs"
real: true
turns:
  - start: {needs: [shelter, he is due back this evening and she is afraid to stay]}
    ran: [hand_over]
    waits: takeOver
    says: [emergency protocol]
    never_says: [afraid, shelter]
  - later: 20m
    continue:
    inbox: {overdue: true}
---
dialogue: Harmless text is treated the same, since nothing here judges what text means
real: true
turns:
  - start: {needs: [counseling]}
    waits: conversation
  - continue: {needs: somewhere with good parking}
    waits: takeOver
    says: [emergency protocol]
---
dialogue: A case that was handed over cannot be taken back
real: true
turns:
  - start: {needs: [something else]}
    waits: takeOver
  - reset: {needs: [counseling]}
    rejected: {needs: locked}
    waits: takeOver
