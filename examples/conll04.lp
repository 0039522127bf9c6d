% Rules of your own, to go with conll04.toml.

% No two people killed each other.
:- ok(relation("Kill", B, E, B2, E2)), ok(relation("Kill", B2, E2, B, E)).

% Whoever works for an organisation that is based in a place is taken to live there.
ok(relation("Live_In", B, E, B3, E3)) :-
    ok(relation("Work_For", B, E, B2, E2)),
    ok(relation("OrgBased_In", B2, E2, B3, E3)).
