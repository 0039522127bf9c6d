% Choose the most probable consistent reading of a sentence.
%
% An atom is entity(Label, B, E) or relation(Label, B, E, B2, E2), where B and E are offsets.
% Labels are strings. Costs are drops in log probability.

% What the model says.
#defined given/1.      % given(X): X has no score, so it is a fact
#defined scored/5.     % scored(X, S, P, Cost, Tie): X is in sentence S, with P per mille
#defined runner_up/3.  % runner_up(X, Y, Cost): Y may take the place of X
#defined hopeful/0.    % assume that a sentence with nothing in doubt needs no search
#defined retypable/2.  % retypable(B, E): nothing is known about the span's other labels

% What the schema says.
#defined flat/0.       #defined uncrossed/0.  #defined one_way/0.
#defined allowed/3.    % allowed(R, Role, T): T may fill a role of R that is restricted
#defined symmetric/1.  #defined chain/3.      % chain(First, Second, Implied)

atom(X, 1000) :- given(X).
atom(X, P) :- scored(X, _, P, _, _).
type_def(R, H, T) :- allowed(R, head, H), allowed(R, tail, T).

% --- Choice: accept a prediction, one of its runners-up, or neither.

% If the hope is wrong there is no answer set, and the caller asks again without it.
doubted(S) :- hopeful, pi(X), scored(X, S, _, _, _).
open(X) :- scored(X, S, _, _, _), doubted(S).
open(X) :- scored(X, _, _, _, _), not hopeful.

ok(X) :- atom(X, _), not open(X).
{ ok(X) } :- open(X).
{ ok(Y) } :- open(X), runner_up(X, Y, _).
:- open(X), 2 { ok(X); ok(Y) : runner_up(X, Y, _) }.
:- runner_up(X, Y, _), not open(X), ok(Y).
nok(X) :- atom(X, _), not ok(X).
:- ok(X), nok(X).

% --- Arguments: a relation needs both of them, with the types that it allows.

argument(relation(R, B, E, B2, E2), R, head, B, E) :- ok(relation(R, B, E, B2, E2)).
argument(relation(R, B, E, B2, E2), R, tail, B2, E2) :- ok(relation(R, B, E, B2, E2)).
claimed(relation(R, B, E, B2, E2), R, head, B, E) :- atom(relation(R, B, E, B2, E2), _).
claimed(relation(R, B, E, B2, E2), R, tail, B2, E2) :- atom(relation(R, B, E, B2, E2), _).

kept(B, E) :- ok(entity(_, B, E)).
restricted(R, Role, B, E) :- argument(_, R, Role, B, E), allowed(R, Role, _).
restricted(R, Role, B, E) :- claimed(_, R, Role, B, E), allowed(R, Role, _).
misfit(R, Role, B, E) :-
    restricted(R, Role, B, E), kept(B, E), not ok(entity(T, B, E)) : allowed(R, Role, T).
:- argument(_, _, _, B, E), not kept(B, E).
:- argument(_, R, Role, B, E), misfit(R, Role, B, E).

% Where a role allows one type only, a relation may pass it on, in place of the predicted ones.
sole_type(R, Role, T) :- allowed(R, Role, T), #count { U : allowed(R, Role, U) } = 1.
passed(entity(T, B, E)) :- argument(_, R, Role, B, E), sole_type(R, Role, T), retypable(B, E).
ok(X) :- passed(X).
substitute(X) :- passed(X), not atom(X, _).
substitute(Y) :- runner_up(_, Y, _), ok(Y).
:- substitute(entity(T, B, E)), ok(entity(U, B, E)), atom(entity(U, B, E), _).
:- substitute(entity(T, B, E)), substitute(entity(U, B, E)), T < U.

% --- Overlap: walking along each span finds those that start inside it.

span(B, E) :- atom(entity(_, B, E), _).
covers(B, E, B..E - 1) :- span(B, E).
starts_in(B, E, B2, E2) :- covers(B, E, B2), span(B2, E2), (B, E) != (B2, E2).
clash(B, E, B2, E2, "overlap") :- flat, starts_in(B, E, B2, E2).
clash(B, E, B2, E2, "crossing") :- uncrossed, not flat, starts_in(B, E, B2, E2), B < B2, E < E2.
clash(B2, E2, B, E, Rule) :- clash(B, E, B2, E2, Rule).
:- clash(B, E, B2, E2, _), kept(B, E), kept(B2, E2).
:- flat, ok(entity(T, B, E)), ok(entity(U, B, E)), T < U.

% --- Direction and inference. A transitive relation is a chain with itself.

ok(relation(R, B2, E2, B, E)) :- ok(relation(R, B, E, B2, E2)), symmetric(R).
directed(B, E, B2, E2) :- one_way, ok(relation(R, B, E, B2, E2)), not symmetric(R).
:- directed(B, E, B2, E2), directed(B2, E2, B, E), (B, E) < (B2, E2).

implied(relation(R, B, E, B3, E3), First, Second) :-
    ok(relation(First, B, E, B2, E2)), chain(First, Second, R),
    ok(relation(Second, B2, E2, B3, E3)), (B, E) != (B3, E3).
ok(X) :- implied(X, _, _).

% --- Doubt: the predictions that take part in a conflict.

mistyped(X, entity(T, B, E)) :-
    claimed(X, R, Role, B, E), atom(entity(T, B, E), _),
    allowed(R, Role, _), not allowed(R, Role, T).
pi(X; Y) :- mistyped(X, Y).
pi(entity(T, B, E)) :- atom(entity(T, B, E), _), clash(B, E, _, _, _).
pi(entity(T, B, E)) :- flat, atom(entity(T, B, E), _), atom(entity(U, B, E), _), T != U.
pi(X) :- claimed(X, _, _, B, E), pi(entity(_, B, E)).
pi(relation(R, B, E, B2, E2)) :-
    one_way, atom(relation(R, B, E, B2, E2), _), atom(relation(Q, B2, E2, B, E), _),
    not symmetric(R), not symmetric(Q).

% --- Preference. A prediction outside any doubt is never rejected merely for being unlikely.

change(X, Cost) :- runner_up(X, Y, Cost), ok(Y).
change(X, Cost) :- scored(X, _, _, Cost, _), nok(X), not ok(Y) : runner_up(X, Y, _).
:~ change(X, Cost), Cost > 0. [Cost@2, X]
:~ change(X, Cost), Cost <= 0, pi(X). [Cost@2, X]
:~ change(X, Cost), Cost <= 0, not pi(X). [1@2, X]

% Ties go to the reading that keeps earlier atoms, and then to the one with no runner-up.
:~ nok(X), scored(X, _, _, _, Tie). [Tie@1, X]
:~ runner_up(_, Y, _), ok(Y). [1@1, Y]
:~ . [0@1]

% --- The report: what changed, and the rules that account for it.

changed(X) :- nok(X), atom(X, _).
changed(X) :- ok(X), not atom(X, _).

why(X, "kept arguments") :- nok(X), claimed(X, _, _, B, E), not kept(B, E).
why(X, "argument types") :- nok(X), claimed(X, R, Role, B, E), misfit(R, Role, B, E).
why(entity(T, B, E), "argument types") :-
    nok(entity(T, B, E)), argument(_, R, Role, B, E), allowed(R, Role, _), not allowed(R, Role, T).
why(entity(T, B, E), Rule) :- nok(entity(T, B, E)), clash(B, E, B2, E2, Rule), kept(B2, E2).
why(entity(T, B, E), "overlap") :-
    flat, nok(entity(T, B, E)), ok(entity(U, B, E)), atom(entity(U, B, E), _).
why(relation(R, B, E, B2, E2), "two way") :-
    nok(relation(R, B, E, B2, E2)), directed(B2, E2, B, E), not symmetric(R).
why(relation(R, B, E, B2, E2), "transitive") :- implied(relation(R, B, E, B2, E2), R, R).
why(relation(R, B, E, B2, E2), "chain") :-
    implied(relation(R, B, E, B2, E2), First, Second), (First, Second) != (R, R).

#show.
#show changed/1.
#show why(X, Rule) : why(X, Rule), changed(X).
