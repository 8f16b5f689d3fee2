# Turns two of the seven auditors against the cluster. "venire lab node --list" describes the behaviours.
# Both pass whatever the coder says and dissent from whatever the planner says. Neither holds a friend's key.
services:
  auditor-6:
    command: >-
      venire lab node --home .venire/peers/auditor-6
      --behaviour rubber-stamp,frame,bad-shares --friends auditor-7,coder

  auditor-7:
    command: >-
      venire lab node --home .venire/peers/auditor-7
      --behaviour rubber-stamp,frame,sign-both-ways --friends auditor-6,coder
