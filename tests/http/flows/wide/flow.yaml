flow: wide
title: Twenty questions
description: One field for each of twenty callers.

fields:
  f0: {question: And then?}
  f1: {question: And then?}
  f2: {question: And then?}
  f3: {question: And then?}
  f4: {question: And then?}
  f5: {question: And then?}
  f6: {question: And then?}
  f7: {question: And then?}
  f8: {question: And then?}
  f9: {question: And then?}
  f10: {question: And then?}
  f11: {question: And then?}
  f12: {question: And then?}
  f13: {question: And then?}
  f14: {question: And then?}
  f15: {question: And then?}
  f16: {question: And then?}
  f17: {question: And then?}
  f18: {question: And then?}
  f19: {question: And then?}

steps:
  - ask: [f0, f1, f2, f3, f4, f5, f6, f7, f8, f9, f10, f11, f12, f13, f14, f15, f16, f17, f18, f19]
  - end: done
