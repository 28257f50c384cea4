"""The store's schema. Append a numbered migration for each change; never edit a released one."""

import sqlite3

MIGRATIONS = {
    # `tasks` is kept narrow because search scans it; the bulky parts are in `task_details`.
    "0001_first_tables": """
        create table settings (key text primary key, value text not null);
        create table packages (
            id text not null, version text not null, digest text not null,
            primary key (id, version));
        create table enabled_packages (
            id text primary key, version text not null, bundled integer not null);
        create table batches (
            seq integer primary key autoincrement, id text not null unique,
            title text not null, created_at real not null,
            secrets text not null, deleted integer not null default 0);
        create table tasks (
            seq integer primary key autoincrement, id text not null unique,
            batch_id text references batches (id),
            case_id text not null, title text not null, mode text not null, round integer not null,
            status text not null, request text, verdict text, conclusion text,
            reason text not null default '', search text not null,
            created_at real not null, started_at real, ended_at real);
        create index tasks_by_batch on tasks (batch_id, seq, status, conclusion);
        create index tasks_by_status on tasks (status);
        create index tasks_by_conclusion on tasks (conclusion);
        create index tasks_by_case on tasks (case_id);
        create table task_details (
            task_id text primary key references tasks (id) on delete cascade,
            "case" text not null, pins text not null, checks text not null default '[]');
        create table claims (
            task_id text not null references tasks (id) on delete cascade,
            resource text not null, shared integer not null,
            seq integer not null, owner text not null,
            primary key (task_id, resource)) without rowid;
        create index claims_by_resource on claims (resource, seq);
        create table steps (
            task_id text not null references tasks (id) on delete cascade,
            number integer not null, name text not null, status text not null,
            error text not null default '', before integer, after integer,
            earlier_calls integer not null,
            started_at real not null, ended_at real,
            primary key (task_id, number)) without rowid;
        create table calls (
            task_id text not null references tasks (id) on delete cascade,
            step integer not null, number integer not null,
            request text not null, at_risk text not null, receipt text,
            started_at real not null, ended_at real,
            primary key (task_id, number));
        create table evidence (
            task_id text not null references tasks (id) on delete cascade,
            number integer not null, call integer,
            blob text not null, details text not null, stored_at real not null,
            primary key (task_id, number));
        create index evidence_by_blob on evidence (blob);
        create index evidence_by_call on evidence (task_id, call, number);
        create table footage (
            task_id text not null references tasks (id) on delete cascade,
            source text not null, evidence integer, codec text, gap_reason text,
            started_at real not null, ended_at real not null);
        create index footage_by_task on footage (task_id);
        create table events (
            seq integer primary key,
            task_id text not null references tasks (id) on delete cascade,
            kind text not null, data text not null, at real not null);
        create index events_by_task on events (task_id);
        create table quarantine (
            seq integer primary key, resource text not null, task_id text not null,
            reason text not null, since real not null, released_at real,
            released_by text not null default '', note text not null default '');
        create table automation_records (
            session_id text not null references tasks (id) on delete cascade,
            namespace text not null, key text not null, value text not null,
            primary key (session_id, namespace, key));
    """,
    "0002_loans": """
        create table loans (
            task_id text primary key references tasks (id) on delete cascade,
            holder text not null, resources text not null, terms text not null,
            cursor text not null, settled integer not null)
    """,
    "0003_order_of_starts": """
        create index tasks_by_start on tasks (batch_id, ifnull(started_at, 1e99), seq, status)
    """,
}


def applied(connection: sqlite3.Connection) -> set[str]:
    """Read directly, because importing sqlite-utils would slow down every command."""
    if not connection.execute("pragma table_info(_sqlite_migrations)").fetchall():
        return set()
    query = "select name from _sqlite_migrations where migration_set = 'kernel'"
    return {name for (name,) in connection.execute(query)}


def migrate(connection: sqlite3.Connection) -> None:
    from sqlite_utils import Database, Migrations

    migrations = Migrations("kernel")
    for name, script in MIGRATIONS.items():

        @migrations(name=name)
        def run(db: Database, script: str = script) -> None:
            db.executescript(script)

    migrations.apply(Database(connection, execute_plugins=False))
